"""What `askd install` and `askd doctor` send to try the shim, a hook or a token. None of it is stored."""

CHECK_CLIENT = "askd check"  # their name as a client; it is no agent
CHECK_KEY = "askd_check"  # marks the event that a hook is sent, and its reply
# It needs what every request of a hook needs, and for an agent that nobody has reported it returns at once.
CHECK_ROUTE, CHECK_BODY = "/api/v1/agent/listen", {"listener": CHECK_CLIENT, "wait": 0}
