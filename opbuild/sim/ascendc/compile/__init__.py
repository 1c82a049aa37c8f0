"""From an author's file to a library that the simulator can launch."""
