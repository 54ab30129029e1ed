# The exercise that commands take when none is named.
default: pick_profile
