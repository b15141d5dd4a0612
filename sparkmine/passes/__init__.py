"""The passes over the data, written once for both engines: encode, plan, mine, merge and recount."""
