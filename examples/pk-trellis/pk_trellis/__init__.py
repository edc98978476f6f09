"""Sequences of states. Each part is named as "module:attribute", so that it is imported only when it is used."""

import pkcore

PK_API = 1
PK_EXAMPLES = {"graph": ["trellis:steps=3,states=2"]}


@pkcore.hookimpl
def pk_graphs():
    return {"trellis": "pk_trellis.family:trellis"}


@pkcore.hookimpl
def pk_backends():
    return {"viterbi": "pk_trellis.semiring:Viterbi"}


@pkcore.hookimpl
def pk_learners():
    return {"optimistic": "pk_trellis.learner:Optimistic"}
