"""Times the same networks in mxrs and in its peers, in turns. `make bench` runs it."""
