"""The recipes of the ready models, which each game lists in `GameSpec.ready`.

A recipe takes the model's name, a folder for its stages, and any settings that replace its own.
It resumes from what the folder holds, and returns the model.
"""
