"""The NPI bootstrap as published: one value at a time, in a sorted list."""

import bisect
from math import inf, log
from statistics import NormalDist


def bootstrap_sample(data, m, support, random):
    low, high = support
    n, least, greatest = len(data), min(data), max(data)
    cuts, sample = [low, *sorted(data), high], []
    for _ in range(m):
        position = random.randrange(len(cuts) - 1)
        left, right = cuts[position], cuts[position + 1]
        if -inf < left and right < inf:
            value = random.uniform(left, right)
        elif low > -inf:
            value = left + random.expovariate(log(n + 1) / (greatest - low))
        elif high < inf:
            value = right - random.expovariate(log(n + 1) / (high - least))
        else:
            mean = (least + greatest) / 2
            law = NormalDist(mean, (greatest - mean) / NormalDist().inv_cdf(n / (n + 1)))
            edge, side = (left, -1) if right == inf else (right, 1)
            below = law.cdf(mean + side * (edge - mean))
            value = mean + side * (law.inv_cdf(below * (1 - random.random())) - mean)
        bisect.insort(cuts, value)
        sample.append(value)
    return sample
