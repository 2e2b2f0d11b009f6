"""What is shown and when: stimuli and protocol files."""
