"""Wrong: the function was never written."""


def pick_profile(profiles, shape):
    return None
