"""`cascade`: two random forests over sliding windows. Importing its modules compiles them."""
