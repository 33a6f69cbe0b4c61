"""`cascade`: two random forests over sliding windows. Importing its modules compiles them.

numba's cache is not used: it is a pickle, and the package may be read-only.
"""
