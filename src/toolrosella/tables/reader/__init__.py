"""The program that parses tables, inside the sandbox. It imports nothing else of ours, so its imports are relative."""
