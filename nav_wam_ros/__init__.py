"""Language-guided navigation from one 360° camera."""

from pkgutil import extend_path

# The generated msg, srv and action modules are installed in another folder of this name.
__path__ = extend_path(__path__, __name__)
