"""Servers, programs and clients that the tests are made of."""
