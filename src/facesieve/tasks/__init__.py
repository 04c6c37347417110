"""What users do with faces: enrol, group and watch."""
