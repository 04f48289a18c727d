# Nothing but the model.
model: memcached
