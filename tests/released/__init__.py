"""Guards for what has been released: the interfaces, and the files that people have stored."""
