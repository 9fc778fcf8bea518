"""The wired network between stations and the cloud."""
