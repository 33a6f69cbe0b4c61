"""From labelled folders to the packed corpus that training reads."""
