"""What a profile calls places, instructions and figures."""
