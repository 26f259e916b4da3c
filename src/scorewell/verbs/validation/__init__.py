"""Test fitted models on new rows. Nothing here needs scikit-learn."""

from scorewell.verbs.validation.verb import validate as validate
