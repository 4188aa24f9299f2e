"""The two pipelines, stage by stage, and what they share."""
