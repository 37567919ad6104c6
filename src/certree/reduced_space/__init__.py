"""The method of Hua, Ren and Cao, and their whole program. It shares no search code with `exact`.

Trees are full. The root is node 0, the children of `t` are `2t + 1` and `2t + 2`, and a node that
does not split sends every row right.
"""
