"""The Spark side: encode, plan, mine, merge and recount. The algorithms are in `kernels`."""
