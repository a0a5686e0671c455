def top_scores(scores, count=3):
    return sorted(scores)[:count]


def rank(scores, score):
    return 1 + sum(other > score for other in scores)
