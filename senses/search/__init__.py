"""`koelmo find`: keep the likely lines, find the word in them, and judge each use."""
