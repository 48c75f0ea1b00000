/// Stride steps of a bank of up to 16 live states are a function on bytes, and
/// one shuffle composes two such functions. State S is S - 1, and dead is 0xFF.
struct Shuffles {
  static constexpr std::size_t Size = NumColumns * (Stride == 2 ? NumColumns : 1);
  alignas(16) std::uint8_t Bytes[Size * 16] = {};

  template <typename State, std::size_t States>
  constexpr explicit Shuffles(const Bank<State, States> &B) {
    for (std::size_t Row = 0; Row != Size; ++Row)
      for (std::size_t S = 1; S != States; ++S) {
        std::size_t To = B.Next[S * NumColumns + Row % NumColumns];
        if (Stride == 2)
          To = B.Next[To + Row / NumColumns];
        Bytes[Row * 16 + S - 1] = static_cast<std::uint8_t>(To / NumColumns - 1);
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
    const __m128i Same = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    Part A = {Same, Same}, B = A, C = A, D = A;
    const std::size_t Quarter = Count / 4;
    for (const std::uint16_t *P = Offsets; P != Offsets + Quarter; P += 2) {
      A.extend(Table, P);
      B.extend(Table, P + Quarter);
      C.extend(Table, P + 2 * Quarter);
      D.extend(Table, P + 3 * Quarter);
    }
    std::size_t At = S / NumColumns - 1;
    if (!A.apply(At) || !B.apply(At) || !C.apply(At) || !D.apply(At))
      return false;
    S = static_cast<State>((At + 1) * NumColumns);
    return true;
  }

private:
  /// What some steps do to each state. A shuffle forgets that a state has died,
  /// so Met keeps the bits of every state on the way.
  struct Part {
    __m128i Image, Met;

    __attribute__((target("ssse3"))) void extend(const Shuffles &Table, const std::uint16_t *Next) {
      const __m128i Between = _mm_shuffle_epi8(row(Table, Next[0]), Image);
      Image = _mm_shuffle_epi8(row(Table, Next[1]), Between);
      Met = _mm_or_si128(Met, _mm_or_si128(Between, Image));
    }
    bool apply(std::size_t &At) const {
      const __m128i Copy = Image;
      std::uint8_t Bytes[16];
      __builtin_memcpy(Bytes, &Copy, 16);
      const bool Died = (_mm_movemask_epi8(Met) >> At & 1) != 0;
      At = Bytes[At];
      return !Died;
    }
  };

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
