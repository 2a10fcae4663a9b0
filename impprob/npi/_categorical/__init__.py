"""NPI for data in categories: two, many, or many in order."""

from impprob.npi._categorical._bernoulli import Bernoulli
from impprob.npi._categorical._model import CategoricalModel, FutureCategories
from impprob.npi._categorical._multinomial import Multinomial
from impprob.npi._categorical._ordinal import Ordinal

__all__ = ["Bernoulli", "CategoricalModel", "FutureCategories", "Multinomial", "Ordinal"]
