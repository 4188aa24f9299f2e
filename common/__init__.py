"""What every package needs: errors, the program image, and the handling of users' text."""
