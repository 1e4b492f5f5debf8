"""What tests need to know about the sample wheels of conftest.py."""

# The library whose absence is the error of the `hopeless` wheel.
HASHED = "libgone-0123abcd.so.1"
