"""Real servers on 127.0.0.1 for the cluster tests. `.ci/cluster` installs, starts and stops them."""
