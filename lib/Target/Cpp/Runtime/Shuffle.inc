/// Stride steps of a bank of up to 16 states are a function on bytes, and one
/// shuffle composes two such functions.
struct Shuffles {
  static constexpr std::size_t Size = NumColumns * (Stride == 2 ? NumColumns : 1);
  alignas(16) std::uint8_t Bytes[Size * 16] = {};

  template <typename State, std::size_t States>
  constexpr explicit Shuffles(const Bank<State, States> &B) {
    for (std::size_t Row = 0; Row != Size; ++Row)
      for (std::size_t S = 0; S != States; ++S) {
        std::size_t To = B.Next[S * NumColumns + Row % NumColumns];
        if (Stride == 2)
          To = B.Next[To + Row / NumColumns];
        Bytes[Row * 16 + S] = static_cast<std::uint8_t>(To / NumColumns);
      }
  }
};

/// A multiple of 64 events, as offsets into Shuffles.
class Block {
public:
  __attribute__((target("ssse3"))) Block(const Event *Events, std::size_t Size)
      : Count(Size / Stride) {
    const __m128i Last = _mm_set1_epi8(static_cast<char>(NumColumns - 1));
    const __m128i Weights = _mm_set1_epi16(static_cast<short>(NumColumns % 128 * 256 + 1));
    for (std::size_t I = 0; I != Size; I += 16) {
      __m128i Bytes;
      __builtin_memcpy(&Bytes, Events + I, 16);
      Bytes = _mm_min_epu8(Bytes, Last);
      if (Stride == 2) {
        store(I / 2, _mm_maddubs_epi16(Bytes, Weights));
      } else {
        store(I, _mm_unpacklo_epi8(Bytes, _mm_setzero_si128()));
        store(I + 8, _mm_unpackhi_epi8(Bytes, _mm_setzero_si128()));
      }
    }
  }

  /// As Bank::run(). The four quarters do not wait for each other.
  template <typename State>
  __attribute__((target("ssse3"))) bool run(const Shuffles &Table, State &S) const {
    __m128i A = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m128i B = A, C = A, D = A;
    const std::size_t Quarter = Count / 4;
    for (const std::uint16_t *P = Offsets; P != Offsets + Quarter; P += 2) {
      A = _mm_shuffle_epi8(row(Table, P[1]), _mm_shuffle_epi8(row(Table, P[0]), A));
      const std::uint16_t *Q = P + Quarter;
      B = _mm_shuffle_epi8(row(Table, Q[1]), _mm_shuffle_epi8(row(Table, Q[0]), B));
      Q += Quarter;
      C = _mm_shuffle_epi8(row(Table, Q[1]), _mm_shuffle_epi8(row(Table, Q[0]), C));
      Q += Quarter;
      D = _mm_shuffle_epi8(row(Table, Q[1]), _mm_shuffle_epi8(row(Table, Q[0]), D));
    }
    A = _mm_shuffle_epi8(_mm_shuffle_epi8(D, C), _mm_shuffle_epi8(B, A));
    std::uint8_t Whole[16];
    __builtin_memcpy(Whole, &A, 16);
    S = static_cast<State>(Whole[S / NumColumns] * NumColumns);
    return S != 0;
  }

private:
  void store(std::size_t At, __m128i Rows) {
    Rows = _mm_slli_epi16(Rows, 4);
    __builtin_memcpy(Offsets + At, &Rows, 16);
  }
  static __m128i row(const Shuffles &Table, std::size_t Offset) {
    __m128i Row;
    __builtin_memcpy(&Row, Table.Bytes + Offset, 16);
    return Row;
  }

  std::uint16_t Offsets[BlockSize / Stride];
  std::size_t Count;
};
