def top_scores(scores, count=3):
    return sorted(scores, reverse=True)[:count]


def rank(scores, score):
    return 1 + sum(other > score for other in scores)
