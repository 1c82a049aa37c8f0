"""What C++ and Python share: the table of calls, their arguments, and memory."""
