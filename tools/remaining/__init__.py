"""What stands between a repository and the newest versions of its kinds."""
