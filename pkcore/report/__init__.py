"""Pictures of a run and of a graph.

    record     `Report` observes a model as it learns
    track      one key's history and bound
    history    evenly spaced points, in bounded memory
    contents   what a report says, as sections with panels
    charts     the panels of loss and weights
    sketch     which edges of a graph are shown
    drawing    the panel of a graph
    pages      sections as HTML, or as one picture
    style      colours, sizes and text

The first three do not import matplotlib, so it is loaded only when something is drawn.
"""
