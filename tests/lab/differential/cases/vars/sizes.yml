size: large
boxed: "[{{ size }}]"
