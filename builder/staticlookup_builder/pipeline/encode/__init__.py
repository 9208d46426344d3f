"""Running a plan's jobs through the teacher."""
