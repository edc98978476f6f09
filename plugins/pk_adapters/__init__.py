"""Estimators for scikit-learn and for river. Each module needs the extra of its name."""
