boxed: "({{ size }})"
size: huge
