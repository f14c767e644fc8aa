"""A server for many users. Each has a process of ours, and the front only tells who is asking and passes it on."""
