"""A track's confidence: the fitted odds, held within what its own sightings can support.

The bounds matter in scenes unlike those of the fit, such as one near person before a far crowd.
"""

import numpy as np

from foveal.models.regression import Regression, sigmoid

#: Rows of `evidence.track_features`.
STRENGTH, PEAK, MISSED, HOLDS, PEERS, SHARE_OF_KIN, SOFTMAX = 0, 2, 4, 15, 16, 17, 19
#: No context raises a weak score's log-odds by much more than this: 0.05 never passes 0.3.
MOST_BOOST = 1.9
#: From this strength on, an odd size can count against a track only so much.
STRONG = 0.3


def confidence_of(existence: Regression, features: np.ndarray) -> np.ndarray:
    """(tracks,) from their `evidence.track_features`."""
    odds, strength = existence(features)[0], sigmoid(features[STRENGTH])
    strong = (strength > STRONG).nonzero()[0]
    # As it would be if the rest of its class were of its size, and so none lay inside it.
    usual = features[:, strong]
    usual[PEERS] -= usual[SHARE_OF_KIN]
    usual[[HOLDS, SHARE_OF_KIN]] = 0
    # A softmax gives false boxes high scores too, so there the size gets more say.
    most_drop = 0.5 + 3 * (1 - strength[strong]) + 2 * usual[SOFTMAX]
    odds[strong] = np.maximum(odds[strong], existence(usual)[0] - most_drop)

    by_peak = features[PEAK] + MOST_BOOST + 2 * np.exp(features[PEAK])
    # Once sharper looks have missed it, its mean score bounds it too.
    by_misses = features[STRENGTH] + 1 + 8 * (1 - features[MISSED])
    return sigmoid(np.minimum(odds, np.minimum(by_peak, by_misses)))
