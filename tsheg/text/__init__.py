"""What is known of each script. No torch, no Beam."""
