"""What proves a worst case: trying every sequence, and copying a learner's state to try every state."""
