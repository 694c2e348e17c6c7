version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
breaking:
  use:
    - FILE
  ignore:
    # Spoken only between services; stored data has format versions of its own.
    - turnlog/internal
