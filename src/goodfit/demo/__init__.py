"""The guided tour. Every topic is computed live, with the public interface only."""
