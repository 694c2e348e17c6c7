//! The command sender and the follower that the services share.
