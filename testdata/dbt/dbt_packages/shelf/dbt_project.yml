name: shelf
