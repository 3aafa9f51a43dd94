"""The paper's six layers, the attention flow that its ablation compares with, and "no answer".

In shapes, T is the passage's length, L the question's, and W the batch's distinct words.
"""

from carc_tf.layers.attention_flow import AttentionFlow
from carc_tf.layers.coattention import Coattention
from carc_tf.layers.embedding import InputEmbedding
from carc_tf.layers.encoder import Encoder
from carc_tf.layers.filter import Filter
from carc_tf.layers.no_answer import NoAnswer
from carc_tf.layers.passage_pointer import PassagePointer
from carc_tf.layers.pointer import Pointer
from carc_tf.layers.self_attention import SelfAttention

__all__ = [
    "AttentionFlow",
    "Coattention",
    "Encoder",
    "Filter",
    "InputEmbedding",
    "NoAnswer",
    "PassagePointer",
    "Pointer",
    "SelfAttention",
]
