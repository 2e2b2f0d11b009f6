"""What everything.py times: each feature's input, its three ways in, and its baseline."""
