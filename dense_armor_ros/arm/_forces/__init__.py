"""What acts on the arm from outside: contacts, the wrench, the load and parts."""
