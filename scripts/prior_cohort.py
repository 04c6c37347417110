"""The mean faces from which every model makes its cohort.

They are kept as pictures, so that they serve any budget, metric and recipe, and converted files.
All are of children: on the development photos, adding adults named fewer members.
"""

import numpy as np
from sklearn.cluster import KMeans

N_FACES = 36  # twice as many name no more members of the development photos
PEOPLE_A_FACE = 20


def mean_faces(crops, vectors):
    """The mean picture of the people nearest to each k-means centre, from one photo a person."""
    clusters = KMeans(N_FACES, init="random", n_init=1, random_state=0).fit(vectors)
    nearest = np.argsort(-clusters.cluster_centers_ @ vectors.T)[:, :PEOPLE_A_FACE]
    return np.rint(crops[nearest].mean(axis=1)).astype(np.uint8)
