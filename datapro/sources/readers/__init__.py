"""Tables as people have them. `options` is light; `tables` and `queries` import pandas."""
