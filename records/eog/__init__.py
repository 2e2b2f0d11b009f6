"""What turns the microvolts of an EOG amplifier into gaze."""
